#!/usr/bin/env bats
# Dependencies point one way, in the order of the table in docs/architecture.md, and all after the snapshot is pure.

load testbed

layers() {
    # shellcheck disable=SC2016
    sed -n '/^## Layers/,/^## [^L]/s/^| `\([a-z]*\)` |.*/\1/p' "$ROOT/docs/architecture.md"
}

# foreign_calls OBJECT...: what they take from outside, apart from our own code, containers, exceptions and bytes.
foreign_calls() {
    nm --undefined-only --demangle --format=just-symbols "$@" | sort -u | awk '
        /filesystem|fstream|filebuf|std::(cin|cout|cerr)|clock::now|random_device|std::thread/ { print; next }
        /::|^operator |^(typeinfo|vtable) |:$|^$/ { next }
        /^_*(cxa_|gxx_|Unwind_|dso_handle|stack_chk|GLOBAL_OFFSET|popcount|asan_|ubsan_|assert_fail|ctype_|libc_single)/ { next }
        /^_*(isoc23_)?(mem(chr|cmp|cpy|move|set)|bcmp|str(len|cmp|to[a-z]+)|is[a-z]+|to(low|upp)er)(_chk)?$/ { next }
        /^_*(errno_location|localeconv|v?snprintf|l?l?round|ceil|floor|abs|abort|malloc|free|[a-z]+[sdtx][if][23])(_chk)?$/ { next }
        { print }'
}

objects_of() {
    grep -oP -- "-o \KCMakeFiles/stepcheck_(base|core).dir/(src/$1/|Unity/unity_$1_)\S+" "$BUILD/compile_commands.json" |
        sed "s|^|$BUILD/|"
}

@test "each directory of src includes only those above it" {
    [ "$(layers | sort)" = "$(find "$ROOT/src" -mindepth 1 -maxdepth 1 -type d -printf '%f\n' | sort)" ]
    allowed=
    for layer in $(layers); do
        allowed+=${allowed:+|}$layer
        run grep -rP "#include \"(?!($allowed)/)" "$ROOT/src/$layer"
        assert_status 1
    done
}

@test "the layers above os call nothing that reaches outside the process" {
    mapfile -t objects < <(objects_of os)
    run foreign_calls "${objects[@]}"
    assert_contains fork
    for layer in $(layers | sed '/^os$/,$d'); do
        # fmt's own unit has its functions that print, which nothing calls.
        mapfile -t objects < <(objects_of "$layer" | grep -v /format.cpp)
        [ ${#objects[@]} -gt 0 ] || fail_test "no object of $layer"
        run foreign_calls "${objects[@]}"
        [ -z "$output" ] || fail_test "$layer is not pure"
    done
}

@test "the program needs no library that a module could replace" {
    run readelf --dynamic "$BUILD/bin/stepcheck"
    assert_contains "libc.so"
    run grep -E 'NEEDED.*(mpi|hip|omp|hwloc|udev|stdc)' <<<"$output"
    assert_status 1
}

@test "no link in the manual is dead" {
    for page in "$ROOT"/*.md "$ROOT"/docs/*.md; do
        while read -r link; do
            [ -e "$(dirname "$page")/$link" ] || fail_test "$page links to $link"
        done < <(grep -oP '\]\((?!http)\K[^)#]+' "$page")
    done
}
