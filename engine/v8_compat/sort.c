/* TimSort, comparing in the order that V8 does. The order decides the result when a comparator is inconsistent,
   as `() => random() - 0.5` and `(a, b) => a > b ? 1 : -1` are. */

#define GALLOP_WINS 7

typedef struct {
    ValueSlot *first;
    int length;
} Run;

typedef struct {
    struct array_sort_context *order;
    ValueSlot *spare;
    int wins_to_gallop;
    int direction; /* see fast/comparators.c */
} Sorter;

static bool is_less(Sorter *sorter, ValueSlot *a, ValueSlot *b)
{
    double left, right;
    if (sorter->direction && js_arith_to_float64(a->val, &left) && js_arith_to_float64(b->val, &right))
        return sorter->direction > 0 ? left < right : right < left;
    return js_array_cmp_generic(a, b, sorter->order) < 0;
}

static bool goes_before(Sorter *sorter, ValueSlot *slot, ValueSlot *key, bool ties_do)
{
    return ties_do ? !is_less(sorter, key, slot) : is_less(sorter, slot, key);
}

static int bisect(Sorter *sorter, ValueSlot *slots, int low, int high, ValueSlot *key, bool ties_do)
{
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (goes_before(sorter, slots + middle, key, ties_do))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* How many of `run` go before `key`, found by ever longer leaps from one end. */
static int gallop(Sorter *sorter, Run run, bool from_end, ValueSlot *key, bool ties_do)
{
    int start = from_end ? run.length - 1 : 0, near = 0, far = 1;
    bool is_after = goes_before(sorter, run.first + start, key, ties_do);
    int room = is_after ? run.length - start : start + 1;
    while (far < room && goes_before(sorter, run.first + start + (is_after ? far : -far), key, ties_do) == is_after)
        near = far, far = far * 2 + 1;
    far = min_int(far, room);
    return is_after ? bisect(sorter, run.first, start + near + 1, start + far, key, ties_do)
                    : bisect(sorter, run.first, start - far + 1, start - near, key, ties_do);
}

static ValueSlot *next_of(Run run, bool from_end) { return run.first + (from_end ? run.length - 1 : 0); }

static inline ValueSlot *take(Run *run, int count, bool from_end)
{
    run->length -= count;
    return from_end ? run->first + run->length : (run->first += count) - count;
}

static inline void move_slots(Run *gap, Run *run, int count, bool from_end)
{
    ValueSlot *to = take(gap, count, from_end), *from = take(run, count, from_end);
    if (count == 1)
        *to = *from;
    else
        memmove(to, from, count * sizeof *to);
}

/* The shorter run is held aside, and the merge starts from its end of the gap. */
static void merge_trimmed(Sorter *sorter, Run left, Run right)
{
    bool from_end = left.length > right.length;
    Run gap = {left.first, left.length + right.length}, *runs[] = {&left, &right};
    Run *held = runs[from_end], *other = runs[!from_end];
    held->first = memcpy(sorter->spare, held->first, held->length * sizeof(ValueSlot));
#define MOVE(run, count)                            \
    do {                                            \
        move_slots(&gap, run, count, from_end);     \
        if (held->length <= 1 || !other->length)    \
            goto done;                              \
    } while (0)
    MOVE(other, 1);
    for (;;) {
        int wins[2] = {0}, side;
        do {
            side = is_less(sorter, next_of(right, from_end), next_of(left, from_end)) != from_end;
            wins[side]++;
            wins[!side] = 0;
            MOVE(runs[side], 1);
        } while (wins[side] < sorter->wins_to_gallop);
        sorter->wins_to_gallop++;
        do {
            sorter->wins_to_gallop = max_int(1, sorter->wins_to_gallop - 1);
            for (side = 0; side < 2; side++) {
                int before = gallop(sorter, *runs[side], from_end, next_of(*runs[!side], from_end), !side);
                wins[side] = from_end ? runs[side]->length - before : before;
                MOVE(runs[side], wins[side]);
                MOVE(runs[!side], 1);
            }
        } while (wins[0] >= GALLOP_WINS || wins[1] >= GALLOP_WINS);
        sorter->wins_to_gallop++;
    }
#undef MOVE
done:
    move_slots(&gap, other, other->length, from_end);
    move_slots(&gap, held, held->length, from_end);
}

static void merge_runs(Sorter *sorter, Run *runs, int at, int *count)
{
    Run left = runs[at], right = runs[at + 1];
    runs[at].length += right.length;
    if (at + 2 < (*count)--)
        runs[at + 1] = runs[at + 2];
    take(&left, gallop(sorter, left, false, right.first, true), false);
    if (left.length && (right.length = gallop(sorter, right, true, next_of(left, true), false)))
        merge_trimmed(sorter, left, right);
}

/* Sort the start of `slots`: as much as is in order already, or else `least`. */
static Run make_run(Sorter *sorter, ValueSlot *slots, int count, int least)
{
    int length = min_int(count, 2);
    bool descends = count > 1 && is_less(sorter, slots + 1, slots);
    while (length < count && is_less(sorter, slots + length, slots + length - 1) == descends)
        length++;
    for (int low = 0, high = length - 1; descends && low < high; low++, high--) {
        ValueSlot slot = slots[low];
        slots[low] = slots[high];
        slots[high] = slot;
    }
    for (; length < min_int(least, count); length++) {
        ValueSlot slot = slots[length];
        int at = bisect(sorter, slots, 0, length, &slot, true);
        memmove(slots + at + 1, slots + at, (length - at) * sizeof slot);
        slots[at] = slot;
    }
    return (Run){slots, length};
}

static bool is_balanced(Run *runs, int at) { return at < 2 || runs[at - 2].length > runs[at - 1].length + runs[at].length; }

static void sort_slots(void *array, int total, struct array_sort_context *order)
{
    ValueSlot *slots = array;
    Sorter sorter = {order, NULL, GALLOP_WINS};
#ifdef FAST_PATHS
    sorter.direction = order->has_method ? direction_of(order->method) : 0;
#endif
    if (total >= 64 && !(sorter.spare = js_malloc(order->ctx, total / 2 * sizeof *slots))) {
        order->exception = 1;
        return;
    }
    int least = total, remainder = 0, count = 0;
    for (; least >= 64; least >>= 1)
        remainder |= least & 1;
    Run runs[64];
    for (int done = 0; done < total;) {
        runs[count] = make_run(&sorter, slots + done, total - done, least + remainder);
        done += runs[count++].length;
        while (count > 1) {
            int at = count - 2;
            if (!is_balanced(runs, at + 1) || !is_balanced(runs, at))
                at -= runs[at - 1].length < runs[at + 1].length;
            else if (runs[at].length > runs[at + 1].length)
                break;
            merge_runs(&sorter, runs, at, &count);
        }
    }
    while (count > 1)
        merge_runs(&sorter, runs, count - 2 - (count > 2 && runs[count - 3].length < runs[count - 1].length), &count);
    js_free(order->ctx, sorter.spare);
}
