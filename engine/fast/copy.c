/* memcpy, memmove and memset. WebAssembly's own instructions for them leave the VM, which costs more than a
   short copy does, so the build turns them off everywhere but here. */

#include <stdint.h>
#include <string.h>

#define BULK __attribute__((target("bulk-memory-opt"), noinline))
#define LONGEST_SHORT 64

typedef uint64_t __attribute__((aligned(1), may_alias)) Eight;
typedef uint32_t __attribute__((aligned(1), may_alias)) Four;

BULK static void *move_long(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
BULK static void *fill_long(void *to, int byte, size_t size) { return __builtin_memset(to, byte, size); }

/* Copies both ends, which may overlap. All is read before any is written. */
#define MOVE_ENDS(Word, count)                                                              \
    do {                                                                                    \
        Word head[count], tail[count];                                                      \
        for (int i = 0; i < count; i++)                                                     \
            head[i] = ((const Word *)from)[i], tail[i] = ((const Word *)(from + size))[-1 - i]; \
        for (int i = 0; i < count; i++)                                                     \
            ((Word *)to)[i] = head[i], ((Word *)(to + size))[-1 - i] = tail[i];             \
    } while (0)

__attribute__((always_inline)) static inline void *move(char *to, const char *from, size_t size)
{
    if (size > LONGEST_SHORT)
        return move_long(to, from, size);
    if (size > 32)
        MOVE_ENDS(Eight, 4);
    else if (size > 16)
        MOVE_ENDS(Eight, 2);
    else if (size >= 8)
        MOVE_ENDS(Eight, 1);
    else if (size >= 4)
        MOVE_ENDS(Four, 1);
    else if (size >= 2)
        MOVE_ENDS(char, 2);
    else if (size)
        *to = *from;
    return to;
}

void *memcpy(void *to, const void *from, size_t size) { return move(to, from, size); }
void *memmove(void *to, const void *from, size_t size) { return move(to, from, size); }

void *memset(void *to, int byte, size_t size)
{
    static const char zeros[LONGEST_SHORT];
    return byte || size > LONGEST_SHORT ? fill_long(to, byte, size) : move(to, zeros, size);
}
