"""From faces to names: the gallery, the false-accept budget, visits and enrolment."""
