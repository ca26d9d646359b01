static void twice(void) {}
