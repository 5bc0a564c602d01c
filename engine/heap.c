/* malloc for the VM: segregated fits with boundary tags, over one growing region.

   The toolchain's allocator rounds to powers of two and never merges blocks, so a snippet would meet
   its memory limit with half of it unused. This one also tells the host when memory runs out, which
   QuickJS would turn into an error that a snippet can catch. */

#include "heap.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "host.h"

#define PAGE 65536u
#define ALIGNMENT 16u
#define HEADER 8u
#define LARGEST_REQUEST 0x7fff0000u
#define SMALLEST_GROWTH (2 * PAGE)
/* The host recycles a VM that needs no more. Keep in step with secure_exec_cli/vm/pool.py. */
#define FIRST_GROWTH (6 * PAGE)

/* Each power of two is a level, cut into 2^STEP_BITS bins. */
#define LEVELS 32
#define STEP_BITS 3
#define STEPS (1 << STEP_BITS)

typedef struct Block {
    uint32_t free_before; /* size of the block below if it is free, else 0 */
    uint32_t size : 31;   /* in units of ALIGNMENT, header included */
    uint32_t is_free : 1;
    struct Block *next, *previous; /* only while free */
} Block;

extern unsigned char __heap_base;

static struct {
    uintptr_t top;     /* blocks end here, and the block below is never free */
    uintptr_t touched; /* memory from here up is still zero */
    uintptr_t frozen_at;
    uint32_t levels_in_use;
    uint8_t steps_in_use[LEVELS];
    Block *bins[LEVELS][STEPS];
} heap;

static size_t size_of(const Block *block) { return (size_t)block->size * ALIGNMENT; }
static Block *block_at(void *base, ptrdiff_t offset) { return (Block *)((char *)base + offset); }
static Block *block_of(void *data) { return block_at(data, -(ptrdiff_t)HEADER); }
static Block *above(Block *block) { return block_at(block, size_of(block)); }
static uint64_t memory_end(void) { return (uint64_t)__builtin_wasm_memory_size(0) * PAGE; }
static int level_of(size_t size) { return 31 - __builtin_clz(size); }
static int step_of(size_t size) { return (size >> (level_of(size) - STEP_BITS)) & (STEPS - 1); }

static size_t block_size_for(size_t request)
{
    if (request > LARGEST_REQUEST)
        host_out_of_memory();
    return (request + HEADER + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
}

static void link_free(Block *block)
{
    size_t size = size_of(block);
    int level = level_of(size), step = step_of(size);
    block->is_free = true;
    block->previous = NULL;
    block->next = heap.bins[level][step];
    if (block->next)
        block->next->previous = block;
    heap.bins[level][step] = block;
    heap.steps_in_use[level] |= 1u << step;
    heap.levels_in_use |= 1u << level;
    above(block)->free_before = size;
}

static void unlink_free(Block *block)
{
    size_t size = size_of(block);
    int level = level_of(size), step = step_of(size);
    if (block->next)
        block->next->previous = block->previous;
    if (block->previous)
        block->previous->next = block->next;
    else if (!(heap.bins[level][step] = block->next) && !(heap.steps_in_use[level] &= ~(1u << step)))
        heap.levels_in_use &= ~(1u << level);
    block->is_free = false;
    above(block)->free_before = 0;
}

static void release(Block *block)
{
    if (block->free_before) {
        Block *below = block_at(block, -(ptrdiff_t)block->free_before);
        unlink_free(below);
        below->size += block->size;
        block = below;
    }
    Block *next = above(block);
    if ((uintptr_t)next == heap.top) {
        heap.top = (uintptr_t)block;
        return;
    }
    if (next->is_free) {
        unlink_free(next);
        block->size += next->size;
    }
    link_free(block);
}

static void trim(Block *block, size_t size)
{
    size_t spare = size_of(block) - size;
    if (spare < 2 * ALIGNMENT)
        return;
    block->size = size / ALIGNMENT;
    Block *rest = above(block);
    *rest = (Block){.size = spare / ALIGNMENT};
    release(rest);
}

static Block *find_free(size_t size)
{
    int level = level_of(size), step = step_of(size);
    Block *closest = heap.bins[level][step];
    if (closest && size_of(closest) >= size)
        return closest;
    uint32_t steps = heap.steps_in_use[level] & (~1u << step);
    if (!steps) {
        uint32_t levels = heap.levels_in_use & (~1u << level);
        if (!levels)
            return NULL;
        level = __builtin_ctz(levels);
        steps = heap.steps_in_use[level];
    }
    return heap.bins[level][__builtin_ctz(steps)];
}

static bool grow_memory(uint64_t bytes)
{
    return __builtin_wasm_memory_grow(0, (bytes + PAGE - 1) / PAGE) != SIZE_MAX;
}

static bool raise_top(size_t bytes)
{
    uint64_t wanted = (uint64_t)heap.top + bytes;
    if (wanted > UINT32_MAX - PAGE)
        return false;
    if (wanted > memory_end()) {
        /* Growing is a system call, so ask for a little more than is needed while the limit allows. */
        uint64_t missing = wanted - memory_end();
        uint64_t ample = heap_growth() ? SMALLEST_GROWTH + heap_growth() / 32 : FIRST_GROWTH;
        if (!(missing < ample && grow_memory(ample)) && !grow_memory(missing))
            return false;
    }
    heap.top = wanted;
    if (heap.touched < heap.top)
        heap.touched = heap.top;
    return true;
}

void *malloc(size_t request)
{
    size_t size = block_size_for(request);
    Block *block = find_free(size);
    if (block) {
        unlink_free(block);
        trim(block, size);
    } else {
        if (!heap.top)
            heap.top = (((uintptr_t)&__heap_base + ALIGNMENT) & ~(ALIGNMENT - 1)) + ALIGNMENT - HEADER;
        block = (Block *)heap.top;
        if (!raise_top(size))
            host_out_of_memory();
        block->free_before = 0;
        block->size = size / ALIGNMENT;
        block->is_free = false;
    }
    return (char *)block + HEADER;
}

void free(void *data)
{
    if (data)
        release(block_of(data));
}

size_t malloc_usable_size(void *data) { return data ? size_of(block_of(data)) - HEADER : 0; }

void *calloc(size_t count, size_t item_size)
{
    size_t request;
    if (__builtin_mul_overflow(count, item_size, &request))
        host_out_of_memory();
    uintptr_t zero_from = heap.touched;
    char *data = malloc(request);
    if ((uintptr_t)data < zero_from) {
        size_t dirty = zero_from - (uintptr_t)data;
        memset(data, 0, dirty < request ? dirty : request);
    }
    return data;
}

static bool extend_in_place(Block *block, size_t size)
{
    Block *next = above(block);
    if ((uintptr_t)next == heap.top) {
        if (!raise_top(size - size_of(block)))
            return false;
        block->size = size / ALIGNMENT;
        return true;
    }
    if (!next->is_free || size_of(block) + size_of(next) < size)
        return false;
    unlink_free(next);
    block->size += next->size;
    return true;
}

void *realloc(void *data, size_t request)
{
    if (!data)
        return malloc(request);
    Block *block = block_of(data);
    size_t size = block_size_for(request), kept = size_of(block) - HEADER;
    if (size <= size_of(block) || extend_in_place(block, size)) {
        trim(block, size);
        return data;
    }
    if (block->free_before) {
        /* Sliding down lets a growing array reuse the room that its earlier copies left. */
        Block *below = block_at(block, -(ptrdiff_t)block->free_before);
        if (size_of(below) + size_of(block) >= size) {
            unlink_free(below);
            below->size += block->size;
            data = memmove((char *)below + HEADER, data, kept);
            trim(below, size);
            return data;
        }
    }
    void *moved = memcpy(malloc(request), data, kept);
    release(block);
    return moved;
}

void heap_freeze(void)
{
    while (heap.levels_in_use) {
        int level = __builtin_ctz(heap.levels_in_use);
        Block *hole = heap.bins[level][__builtin_ctz(heap.steps_in_use[level])];
        unlink_free(hole);
        memset((char *)hole + HEADER, 0, size_of(hole) - HEADER);
    }
    memset((void *)heap.top, 0, heap.touched - heap.top);
    heap.frozen_at = memory_end();
    malloc(heap.frozen_at - heap.top - 2 * HEADER); /* a run's first block starts a page of its own */
    heap.frozen_at = memory_end();
}

size_t heap_growth(void) { return heap.frozen_at ? memory_end() - heap.frozen_at : 0; }
