/* When the cycle collector runs, and what it may touch. */

#define SMALLEST_GC_STEP (128 << 10)
#define USUAL_GC_STEP (4 << 20)

static size_t snapshot_bytes;
static uint64_t memory_limit_bytes = UINT32_MAX;

/* Short runs never collect, and a run near its limit collects before garbage can push it over. */
static size_t next_gc_threshold(JSRuntime *runtime)
{
    int64_t used = runtime->malloc_state.malloc_size, live = used - (int64_t)snapshot_bytes;
    int64_t step = max_int64(live / 2, USUAL_GC_STEP);
    step = max_int64(min_int64(step, ((int64_t)memory_limit_bytes - live) / 4), SMALLEST_GC_STEP);
    return min_int64(used + step, UINT32_MAX);
}

static void pace_collector(JSRuntime *runtime, uint64_t memory_limit)
{
    /* If each call of a session moved the threshold on, small calls would never reach it. */
    static bool is_paced;
    if (is_paced)
        return;
    is_paced = true;
    memory_limit_bytes = memory_limit;
    runtime->malloc_gc_threshold = next_gc_threshold(runtime);
}

static void close_arenas(JSRuntime *runtime)
{
    for (int size = 0; size < JS_ARENA_BLOCK_SIZE_COUNT; size++) {
        struct list_head *link, *next;
        list_for_each_safe(link, next, &runtime->arena_state.free_arena_list[size]) {
            JSArena *arena = list_entry(link, JSArena, free_link);
            arena->n_blocks = arena->n_used_blocks;
            arena->first_free_block = JS_ARENA_FREE_NIL;
            list_del(link);
        }
        /* A new arena would otherwise write to the last old one to link itself in. */
        static struct list_head old_arenas[JS_ARENA_BLOCK_SIZE_COUNT];
        struct list_head *arenas = &runtime->arena_state.arena_list[size];
        list_add(&old_arenas[size], arenas);
        list_del(arenas);
        init_list_head(arenas);
    }
}

void freeze_objects(JSContext *ctx)
{
    JSRuntime *runtime = ctx->rt;
    JS_RunGC(runtime);

    /* An object outside the collector's list counts as a root. The extra reference keeps it outside. */
    struct list_head *link, *next;
    list_for_each_safe(link, next, &runtime->gc_obj_list) {
        JS_REF_COUNT(list_entry(link, JSGCObjectHeader, link))++;
        init_list_head(link);
    }
    init_list_head(&runtime->gc_obj_list);
    close_arenas(runtime);
    snapshot_bytes = runtime->malloc_state.malloc_size;
}

NATIVE(memory_usage)
{
    JSValue usage[] = {
        js_number(max_int64((int64_t)ctx->rt->malloc_state.malloc_size - snapshot_bytes, 0)),
        js_number(heap_growth()),
    };
    return JS_NewArrayFrom(ctx, countof(usage), usage);
}

static const JSCFunctionListEntry memory_functions[] = {
    JS_CFUNC_DEF("memoryUsage", 0, memory_usage),
};
