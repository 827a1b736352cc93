"""A folder of people: one sub-folder each, named after them."""

from pathlib import Path

from edgeface.errors import EdgefaceError

_LITTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir"}
_SIDECARS = {".aae", ".xmp", ".json", ".txt", ".md", ".csv", ".info", ".log", ".mov"}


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


def loose_files(folder: Path) -> list[Path]:
    """Files that lie in nobody's sub-folder."""
    return sorted(path for path in folder.iterdir() if _may_be_photo(path, folder))


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.casefold() in _LITTER


def _may_be_photo(path: Path, root: Path) -> bool:
    hidden = any(_is_litter(part) for part in path.relative_to(root).parts)
    beside = path.suffix.lower() in _SIDECARS or path.name.lower() == "readme"
    return not hidden and not beside and path.is_file()
