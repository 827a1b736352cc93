import os

# The endurance tests run at a tenth of their size unless this is set.
IS_FULL = os.environ.get("FULL_ENDURANCE") == "1"


def scaled(full):
    return full if IS_FULL else max(full // 10, 2)
