int base = 2;

long scale(long x) { return 3 * x; }
