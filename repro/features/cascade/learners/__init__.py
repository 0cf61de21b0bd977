"""Filter learners: functions from a layer's patches to its filters."""
