#include "lua.h"

#include <stdlib.h>

static const char script[] =
    "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end\n"
    "local t, s = {name = 'x', 1, 2}, 0\n"
    "for i = 3, 6 do t[i] = i * i // 2 | 1 end\n"
    "local function add(...) local a, b = ... s = s + a + (b or 0) end\n"
    "while #t > 0 do add(t[#t]) t[#t] = nil end\n"
    "return fib(4) + s + #(t.name .. 'yz')";

/* The script raises no error, so nothing jumps back. */
int _setjmp(void *buffer)
{
    (void)buffer;
    return 0;
}

static void *allocate(void *data, void *block, size_t old_size, size_t size)
{
    (void)data, (void)old_size;
    return size ? realloc(block, size) : NULL;
}

static const char *read_script(lua_State *state, void *data, size_t *size)
{
    (void)state;
    *size = (*(int *)data)++ ? 0 : sizeof script - 1;
    return script;
}

int workload(void)
{
    lua_State *state = lua_newstate(allocate, NULL);
    int reads = 0;

    if (lua_load(state, read_script, &reads, "=script", NULL) || lua_pcall(state, 0, 1, 0))
        return 1;

    lua_Integer result = lua_tointeger(state, -1);

    lua_gc(state, LUA_GCCOLLECT);
    lua_close(state);
    return result != 55;
}
