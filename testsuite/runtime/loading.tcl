# What the tests of `certify run` share.

set prelude {
    #define _GNU_SOURCE
    #include <dlfcn.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <sys/socket.h>
    #include <unistd.h>
}

proc build {compiler output text args} {
    if {[run $compiler -O1 [write_file $output.c $::prelude$text\n] -o $output -L. {*}$args]} {
        error "cannot build $output: $::output"
    }
}

# With a constructor and an IFUNC resolver that say when they run. The resolver cannot count on
# any other file yet.
proc noisy {name} {
    string map [list NAME $name] {
        static void nothing(void) {}
        static void *resolve(void) {
            static const char text[] = "resolving NAME\n";
            long call = 1;
            __asm__ volatile("syscall" : "+a"(call) : "D"(1), "S"(text), "d"(sizeof text - 1)
                             : "rcx", "r11", "memory");
            return nothing;
        }
        static void chosen(void) __attribute__((ifunc("resolve")));
        __attribute__((constructor)) static void begin(void) {
            chosen();
            puts("constructing NAME");
        }
    }
}

proc library {name text args} {
    build certify-gcc lib$name.so $text -shared -fPIC {-Wl,-rpath,$ORIGIN} {*}$args
}

proc program {name text args} {
    build certify-gcc $name $text {-Wl,-rpath,$ORIGIN} {*}$args
}

# Each argument of this program is a step: a letter, and a library or a function.
set host_text {
    int main(int argc, char **argv) {
        void *handle = NULL;
        setvbuf(stdout, NULL, _IONBF, 0);
        for (int i = 1; i < argc; i++) {
            const char *name = argv[i] + 2;
            switch (argv[i][0]) {
            case 'l': handle = dlopen(name, RTLD_LAZY); break;
            case 'g': handle = dlopen(name, RTLD_LAZY | RTLD_GLOBAL); break;
            case 'd': handle = dlopen(name, RTLD_LAZY | RTLD_DEEPBIND); break;
            case 'm': handle = dlmopen(LM_ID_NEWLM, name, RTLD_LAZY); break;
            case 'c': dlclose(handle); continue;
            case 'r': rename(name, argv[++i]); continue;
            case 'f': printf("%s gives %d\n", name, ((int (*)(void))dlsym(handle, name))()); continue;
            }
            if (handle)
                printf("loaded %s\n", name);
            else
                printf("failed %s: %s\n", name, dlerror());
        }
        puts("the end");
        return 0;
    }
}

write_file offline.policy "deny network;\n"
set network [finding_pattern capability]
