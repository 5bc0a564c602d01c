// One small program for each thing that a tool can do, chosen by the first argument.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wasi/api.h>

#define IS(name) (!strcmp(argv[1], name))
#define MUST(test) if (!(test)) return fprintf(stderr, "line %d: %s\n", __LINE__, strerror(errno)), 1

extern char **environ;
static void *volatile kept;

static int copy(FILE *from, FILE *to) {
  MUST(from && to);
  char buffer[4096];
  for (size_t size; (size = fread(buffer, 1, sizeof buffer, from));) MUST(fwrite(buffer, 1, size, to) == size);
  MUST(!ferror(from) && !fflush(to));
  return 0;
}

static int files(void) {
  char text[16] = {0};
  struct stat status;
  MUST(!mkdir("folder", 0777));
  int fd = open("folder/a", O_RDWR | O_CREAT | O_EXCL, 0666);
  MUST(write(fd, "hello world", 11) == 11 && lseek(fd, -5, SEEK_END) == 6);
  MUST(read(fd, text, 15) == 5 && !strcmp(text, "world"));
  MUST(pwrite(fd, "J", 1, 0) == 1 && lseek(fd, 0, SEEK_CUR) == 11 && !ftruncate(fd, 5) && !close(fd));
  MUST(open("folder/a", O_WRONLY | O_CREAT | O_EXCL, 0666) < 0 && errno == EEXIST);
  MUST(open("folder/a", O_RDONLY | O_DIRECTORY) < 0 && errno == ENOTDIR);
  fd = open("/workspace/folder/a", O_WRONLY | O_APPEND);
  MUST(write(fd, "!", 1) == 1 && read(fd, text, 1) < 0 && errno == EBADF && !close(fd));
  MUST(!rename("folder/a", "/tmp/b") && !symlink("/tmp/b", "link") && readlink("link", text, 15) == 6);
  MUST(!lstat("link", &status) && S_ISLNK(status.st_mode));
  MUST(!utimensat(AT_FDCWD, "link", (struct timespec[]){{1, 0}, {2, 0}}, 0));
  MUST(!stat("../tmp/b", &status) && status.st_size == 6 && status.st_mtime == 2);
  for (int i = 0; i < 500; i++) {
    sprintf(text, "folder/%d", i);
    MUST(!close(open(text, O_WRONLY | O_CREAT, 0666)));
  }
  MUST(rmdir("folder") && errno == ENOTEMPTY);
  DIR *folder = opendir("folder");
  for (struct dirent *entry; (entry = readdir(folder));)
    if (entry->d_type == DT_REG) MUST(!unlinkat(dirfd(folder), entry->d_name, 0));
  MUST(!rmdir("folder"));
  return copy(fopen("link", "r"), stdout);
}

static int bad_calls(void) {
  void *outside = (void *)0xfffffff0;
  __wasi_size_t size;
  __wasi_fd_t fd;
  __wasi_ciovec_t good = {(void *)"x", 1}, long_one = {(void *)"x", 0xffffffff};
  MUST(__wasi_fd_write(1, outside, 8, &size) == EFAULT);
  MUST(__wasi_fd_write(1, &long_one, 1, &size) == EFAULT);
  MUST(__wasi_fd_write(1, &good, 1, outside) == EFAULT);
  MUST(__wasi_fd_write(1, &good, 0x7fffffff, &size) == EINVAL);
  MUST(__wasi_fd_write(99, &good, 1, &size) == EBADF);
  MUST(__wasi_random_get(0, 0xffffffff) == EFAULT);
  MUST(__wasi_args_get(outside, outside) == EFAULT);
  MUST(__wasi_poll_oneoff(0, 0, 0x7fffffff, &size) == EINVAL);
  MUST(__wasi_fd_readdir(3, outside, 4096, 0, &size) == EFAULT);
  MUST(__wasi_sock_accept(3, 0, &fd) == ENOTSUP);
  MUST(lseek(0, 1, SEEK_SET) < 0 && errno == ESPIPE);
  while (open("/tmp/x", O_WRONLY | O_CREAT, 0666) >= 0);
  MUST(errno == EMFILE);
  return 0;
}

static int folders(void) {
  __wasi_fd_t fd;
  __wasi_fdstat_t facts;
  struct stat status;
  int count = 0;
  MUST(!mkdir("top", 0777) && !mkdir("top/inner", 0777) && !close(open("top/file", O_WRONLY | O_CREAT, 0666)));
  DIR *top = opendir("top");
  for (struct dirent *entry; (entry = readdir(top)); count++) {
    char path[300];
    sprintf(path, "top/%s", entry->d_name);
    MUST(!lstat(path, &status) && status.st_ino == entry->d_ino);
  }
  MUST(count == 4 && !__wasi_fd_fdstat_get(dirfd(top), &facts));
  MUST(!(facts.fs_rights_base & (__WASI_RIGHTS_FD_SEEK | __WASI_RIGHTS_FD_WRITE | __WASI_RIGHTS_FD_FILESTAT_SET_SIZE)));
  MUST(!__wasi_path_open(dirfd(top), 0, "inner/..", 0, facts.fs_rights_base, facts.fs_rights_inheriting, 0, &fd));
  MUST(__wasi_path_open(3, 0, ".", __WASI_OFLAGS_DIRECTORY, __WASI_RIGHTS_FD_WRITE, 0, 0, &fd) == EISDIR);
  MUST(__wasi_path_open(dirfd(top), 0, "../top", 0, 0, 0, 0, &fd) == EPERM);
  MUST(__wasi_path_open(dirfd(top), 0, "/tmp", 0, 0, 0, 0, &fd) == EPERM);
  MUST(symlink("file", "top/new/") && errno == ENOENT && symlink("file", "top/inner/") && errno == EEXIST);
  MUST(link("top/file", "top/new/") && errno == ENOENT && rename("top/file", "top/new/") && errno == ENOTDIR);
  MUST(__wasi_sock_shutdown(99, 1) == EBADF && __wasi_sock_shutdown(1, 1) == ENOTSOCK);
  return 0;
}

int main(int argc, char **argv) {
  if (argc < 2) return copy(stdin, stdout);
  if IS("args") for (int i = 0; i < argc; i++) puts(argv[i]);
  if IS("env") for (char **entry = environ; *entry; entry++) puts(*entry);
  if IS("cat") return copy(argc > 2 ? fopen(argv[2], "r") : stdin, stdout);
  if IS("save") return copy(stdin, fopen(argv[2], "w"));
  if IS("files") return files();
  if IS("folders") return folders();
  if IS("bad-calls") return bad_calls();
  if IS("exit") exit(atoi(argv[2]));
  if IS("trap") __builtin_trap();
  if IS("started") {
    puts("started");
    fflush(stdout);
    if (argc > 2) sleep(atoi(argv[2]));
    for (;;) kept = 0;
  }
  if IS("hog") for (;;) kept = malloc(1 << 20);
  if IS("flood") for (;;) puts("more");
  if IS("sleep") {
    unsigned long long chance;
    sleep(atoi(argv[2]));
    getentropy(&chance, sizeof chance);
    printf("%lld %llx\n", (long long)time(0), chance);
  }
  return 0;
}
