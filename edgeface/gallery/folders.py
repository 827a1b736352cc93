"""A folder of people: one sub-folder each, named after them."""

import re
from pathlib import Path

from edgeface.errors import EdgefaceError

_LITTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir"}
_SIDECARS = {".aae", ".xmp", ".json", ".txt", ".md", ".csv", ".info", ".log", ".mov"}

# Where other products keep the faces that they could not name: Frigate's is `train`.
_STRANGERS = re.compile(
    r"(unknowns?|strangers?|unidentified|unrecogni[sz]ed|unmatched|unnamed|unlabell?ed|unsorted|train)"
    r"( ?(faces?|persons?|people))?[ \d()]*"
)


def people_in(folder: Path) -> dict[str, list[Path]]:
    """Each name with the files below it, less what systems and cameras leave beside photos."""
    try:
        people = {
            child.name: sorted(path for path in child.rglob("*") if _may_be_photo(path, folder))
            for child in sorted(folder.iterdir())
            if child.is_dir() and not _is_litter(child.name)
        }
    except OSError as error:
        raise EdgefaceError(f"Cannot read {error.filename}: {error.strerror}.") from error
    if not any(people.values()):
        raise EdgefaceError(f"{folder} must hold one sub-folder of photos for each person.")
    return people


def is_for_strangers(folder_name: str) -> bool:
    return bool(_STRANGERS.fullmatch(re.sub(r"[\s_-]+", " ", folder_name.casefold()).strip()))


def loose_files(folder: Path) -> list[Path]:
    """Files that lie in nobody's sub-folder."""
    return sorted(path for path in folder.iterdir() if _may_be_photo(path, folder))


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.casefold() in _LITTER


def _may_be_photo(path: Path, root: Path) -> bool:
    hidden = any(_is_litter(part) for part in path.relative_to(root).parts)
    beside = path.suffix.lower() in _SIDECARS or path.name.lower() == "readme"
    return not hidden and not beside and path.is_file()
