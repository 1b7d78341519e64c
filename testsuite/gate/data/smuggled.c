int smuggled(void) { return 0; }
