/* What the edits in this folder make QuickJS call. Each gives the answer of the code that it spares. */

#include "shortcuts.h"

struct JSArena;
struct JSString;
struct StringBuffer;

#define DEEPEST_PLAIN_JSON 100

/* The Latin-1 characters that a match can begin with. It may begin with any other. */
typedef struct {
    bool is_known;
    uint32_t bits[8];
} Starts;

static int write_number(char *out, double number);
static bool parse_plain_json(JSContext *ctx, JSValueConst source, JSValue *result);
static bool read_plain_record(JSContext *ctx, const uint8_t *bytes, size_t size, size_t *at, JSValue *value);
static JSValue stringify_json(JSContext *ctx, JSValueConst value, JSValueConst replacer, JSValueConst space);
static Starts starts_of_splitter(JSContext *ctx, JSValueConst constructor, JSValueConst splitter);
static uint32_t next_start(const Starts *starts, struct JSString *text, uint32_t at);
static int first_start(const uint8_t *bytecode, struct JSString *text, int from);
static bool replace_plainly(JSContext *ctx, JSValueConst pattern, JSValueConst text, JSValueConst plain, JSValue *result);

static bool is_append(JSValueConst object, JSValueConst key, int flags);
static int convert_ascii_case(struct StringBuffer *buffer, struct JSString *text, bool to_lower);
static uint32_t spread_hash(uint32_t hash);
static inline bool is_same_key(JSContext *ctx, JSValueConst a, JSValueConst b);
static bool is_only_open_arena(struct JSArena *arena);
