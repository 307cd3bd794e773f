/* Reports a main with asserts on descriptor 3. It comes before the code, and calls no function
   that the code could replace. Assay puts secrets in place of the two words in capitals. */
#ifdef __cplusplus
extern "C" {
#endif

static const char *assay_TOKEN_test = "";

static void assay_TOKEN_write(const char *text) {
  long size = 0;
  while (((const volatile char *)text)[size]) size++;
#ifdef __x86_64__
  long call = 1;
  __asm__ volatile("syscall" : "+a"(call) : "D"(3L), "S"(text), "d"(size) : "rcx", "r11", "memory");
#else
  register long call __asm__("x8") = 64, descriptor __asm__("x0") = 3, length __asm__("x2") = size;
  register const char *start __asm__("x1") = text;
  __asm__ volatile("svc 0" : "+r"(descriptor) : "r"(call), "r"(start), "r"(length) : "memory");
#endif
}

static void assay_TOKEN_say(const char *event, const char *message) {
  const char *parts[] = {"\nSECRET\t", event, "\t", assay_TOKEN_test, "\t", message, "\n"};
  for (int i = 0; i < 7; i++) assay_TOKEN_write(parts[i]);
}

static void assay_TOKEN_begin(const char *test) {
  assay_TOKEN_test = test;
  assay_TOKEN_say("begin", "");
}

static void assay_TOKEN_done(void) {
  assay_TOKEN_say("done", "");
  assay_TOKEN_test = "";
}

/* An assertion that is a test by itself lets the others go on. Any other ends the program, as it would anywhere. */
static void assay_TOKEN_fail(const char *message) {
  assay_TOKEN_say("fail", message);
  if (!*assay_TOKEN_test) __builtin_abort();
}

#define assay_TOKEN_assert(...) ((__VA_ARGS__) ? (void)0 : assay_TOKEN_fail("assertion failed: " #__VA_ARGS__))

__attribute__((noreturn)) static void assay_TOKEN_exit(int status) {
  if (status) assay_TOKEN_say("fail", "the tests ended with a status other than 0");
  assay_TOKEN_say("end", "");
  __builtin_exit(status);
}

int __real_main(int, char **, char **);
int __wrap_main(int count, char **arguments, char **variables) { assay_TOKEN_exit(__real_main(count, arguments, variables)); }

#ifdef __cplusplus
}
#endif
