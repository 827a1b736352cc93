import shutil

from edgeface.demo.scene import photo_path

SUBJECTS = (5, 6, 10, 11, 12)


def people_folder(root, subjects=SUBJECTS, photos=range(1, 8)):
    for subject in subjects:
        (root / f"s{subject}").mkdir(parents=True)
        for number in photos:
            shutil.copy(photo_path(subject, number), root / f"s{subject}")
    return root
