"""Why someone was refused, and what an administrator can do about it."""

from edgeface.vision.shot import ADVICE

WHY = {flaw: f"No frame was good enough: {advice}." for flaw, advice in ADVICE.items()} | {
    "no_match": "The face matched nobody well enough. If this was a member, enrol them at this camera.",
    "ambiguous": "The face matched two people about equally. Is one person enrolled under two names?",
    "matchers_disagree": "The two matchers named different people, so neither was believed.",
    "suspended": "This person is suspended.",
    "removed": "This person was erased during the attempt.",
    "expired": "Their last valid day has passed.",
    "not_yet_valid": "Their first valid day has not come.",
    "outside_schedule": "None of their groups may enter at that hour.",
    "clock_untrusted": "Their access depends on the time, and nothing vouches for the clock. See System.",
    "pending": "This person awaits approval.",
    "no_access": "None of their groups opens this door.",
    "lockdown": "The door was in lockdown.",
    "holiday": "It was a holiday, and none of their groups may enter on one.",
    "not_accepted": "This door does not take what they showed. See Doors.",
    "not_live": "No turn was seen, or it did not follow the cue. It may have been a photo or a video.",
    "not_certain": "The match was enough for a name but not for the door. Enrol them at this camera.",
    "pin_not_set": "SFace is not installed, so a PIN is needed, and they have none.",
    "no_cue": "A face alone needs cues, and the door had no kiosk screen, LED or buzzer to give them.",
    "no_face": "Their card needs their face too, and it was not seen in time.",
    "no_card": "Their face needs their card too, and none was shown in time.",
    "unknown_card": "Nobody holds that card, or two people do.",
    "cancelled": "They pressed Cancel.",
    "no_pin": "They entered no PIN in time.",
    "wrong_pin": "They entered a wrong PIN.",
    "too_many_failures": "The door was pausing after repeated failures or a run of strangers.",
    "no_panel_card": "They have no card number that fits the panel's format.",
    "panel_fault": "The access panel did not take their card number.",
    "relay_fault": "The relay did not answer, so the door stayed locked.",
}
