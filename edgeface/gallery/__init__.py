"""The members' pictures and templates, and enrolment."""
