// One small program for each first argument.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IS(name) (strcmp(argv[1], name) == 0)

static void copy(FILE *from, FILE *to) {
  static char buffer[65536];
  for (ssize_t n; (n = read(fileno(from), buffer, sizeof buffer)) > 0; fflush(to)) fwrite(buffer, 1, n, to);
}

int main(int argc, char **argv) {
  if (IS("args")) for (int i = 2; i < argc; i++) printf("[%s]", argv[i]);
  if (IS("env")) printf("%s", getenv(argv[2]) ? getenv(argv[2]) : "unset");
  if (IS("cat") || IS("save")) {
    FILE *file = argc > 2 ? fopen(argv[2], IS("cat") ? "r" : "w") : stdin;
    if (!file) return perror(argv[2]), 1;
    if (IS("cat")) copy(file, stdout);
    else copy(stdin, file);
  }
  if (IS("exit")) return fputs("bye", stderr), atoi(argv[2]);
  if (IS("trap")) __builtin_trap();
  if (IS("spin") || IS("sleep")) if (argc > 2) puts(argv[2]), fflush(stdout);
  if (IS("spin")) for (volatile int i = 0;; i = 1) {}
  if (IS("sleep")) sleep(1000);
  if (IS("yes")) for (;;) puts("yyyyyyyyyyyyyyyyyyyyyyyyyyyyyyy");
  if (IS("hog")) for (char *volatile block;;) if ((block = malloc(1 << 20))) memset(block, 1, 1 << 20);
  return 0;
}
