"""The one grader: a run and its reference to right, wrong, missed and invented leaves."""
