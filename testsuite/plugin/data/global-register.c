register long *cursor __asm__("rbx");

int work(int);
void writes(void);

void calls_writer(void) { writes(); }
void writes(void) { cursor++; }
long reads(void) { return work(1) + *cursor; }
