#!/usr/bin/env bats
# The installed tree after it has been moved, and the packages.
# shellcheck disable=SC2016

load testbed
load installed

setup_file() {
    make_scratch
    export PREFIX=$SCRATCH/moved
    cmake --install "$BUILD" --prefix "$SCRATCH/first" >/dev/null
    mv "$SCRATCH/first" "$PREFIX"
    VERSION=$(cached CMAKE_PROJECT_VERSION)
    export VERSION
}
teardown_file() { rm -rf "$SCRATCH"; }
setup() { cd "$BATS_TEST_TMPDIR" || return; }

# with_modules SET_UP MODULEPATH SCRIPT: runs a script in a fresh shell in which SET_UP has defined `module`.
with_modules() {
    env -i PATH=/usr/bin HOME="$PWD" MODULEPATH="$2" bash -c "$1"$'\n'"$3"
}

assert_module_works() {
    run with_modules "$1" "$2" "module load stepcheck/$VERSION; command -v stepcheck; man -w stepcheck-plan
                                module unload stepcheck; command -v stepcheck || echo gone"
    [ "$output" = "$PREFIX/bin/stepcheck"$'\n'"$PREFIX/share/man/man1/stepcheck-plan.1"$'\ngone' ] || fail_test "$2"
    run with_modules "$1" "$2" 'export MANPATH=/m; module load stepcheck; echo $MANPATH; module unload stepcheck; echo $MANPATH
                                unset MANPATH; module load stepcheck; echo ${MANPATH-unset}'
    [ "$output" = "$PREFIX/share/man:/m"$'\n/m\nunset' ] || fail_test "MANPATH under $2"
}

LMOD='module() { eval "$(/usr/share/lmod/lmod/libexec/lmod bash "$@")"; }'

@test "the moved tree has every worker, and reads its own etc/stepcheck" {
    run "$PREFIX/bin/stepcheck" --version
    assert_contains "stepcheck $VERSION"
    refute_contains "not built"
    mkdir -p "$PREFIX/etc/stepcheck/sites"
    printf 'title = "Ours"\nboard = "ex235a"\nbatch_options = ["--partition=ours"]\n' >"$PREFIX/etc/stepcheck/sites/ours.toml"
    ln -s "$PREFIX/bin/stepcheck" link
    run ./link plan --site ours --as sbatch
    assert_contains "#SBATCH --partition=ours"
    cmp "$ROOT/docs/report.schema.json" "$PREFIX/share/stepcheck/report.schema.json"
}

@test "the installed health check finds its stepcheck with no PATH, as under slurmd" {
    run kfdemu env -u PATH "$PREFIX/share/stepcheck/slurm/node-health" 9
    assert_status 1
    [ "$output" = "stepcheck: HIP sees 8 of 9 GPUs" ]
}

@test "bin holds nothing that could shadow a site's own hello_jobstep" {
    [ "$(cached STEPCHECK_HELLO_JOBSTEP)" = OFF ] || cannot_run "this build asks for the link"
    [ "$(ls "$PREFIX/bin")" = stepcheck ]
}

@test "the program needs no shared library but the C library" {
    [ "$(cached STEPCHECK_SANITIZE)" = OFF ] || cannot_run "the sanitizers are shared libraries"
    run needed_by "$PREFIX/bin/stepcheck"
    assert_contains libc.so.6
    run ! grep -Ev '^(libc|libm|libdl|librt|libpthread|ld-linux[-a-z0-9]*)\.so' <<<"$output"
}

@test "Lmod loads and unloads both modulefiles" {
    assert_module_works "$LMOD" "$PREFIX/share/modulefiles/lua"
    assert_module_works "$LMOD" "$PREFIX/share/modulefiles/tcl"
}

@test "Environment Modules loads and unloads the Tcl modulefile" {
    [ -n "${STEPCHECK_MODULECMD:-}" ] || cannot_run "no Environment Modules (scripts/test gets it, or set STEPCHECK_MODULECMD)"
    assert_module_works "module() { eval \"\$(tclsh '$STEPCHECK_MODULECMD' bash \"\$@\")\"; }" "$PREFIX/share/modulefiles/tcl"
}

@test "a modulefile that is copied elsewhere names the prefix given to --install" {
    for language in lua tcl; do
        cp -r "$PREFIX/share/modulefiles/$language" "site-$language"
        run with_modules "$LMOD" "$PWD/site-$language" 'module load stepcheck; echo "${PATH%%:*}"'
        [ "$output" = "$SCRATCH/first/bin" ] || fail_test "the $language modulefile"
    done
}

@test "each command's man page has the options and examples of its --help, and roff has no complaint" {
    for file in "$ROOT"/src/cli/commands/*.cpp; do
        command=$(basename "$file" .cpp)
        run --separate-stderr env MANWIDTH=200 LC_ALL=C.UTF-8 man --warnings -M "$PREFIX/share/man" "stepcheck-$command"
        [ "$status" = 0 ] && [ -z "$stderr" ] || fail_test "stepcheck-$command(1)"
        stepcheck "$command" --help | sed -En 's/^ {2,8}(--[a-z-]+).*/\1/p; /^Examples:/,$s/^  //p' >wanted
        [ -s wanted ]
        while read -r text; do assert_contains "$text"; done <wanted
    done
}

@test "stepcheck-findings(7) has a section for each finding" {
    run --separate-stderr env MANWIDTH=200 man -M "$PREFIX/share/man" 7 stepcheck-findings
    for page in "$ROOT"/docs/findings/*.md; do
        assert_contains $'\n'"$(basename "$page" .md)"$'\n'
    done
}

@test "an ordinary user runs the main job from the tarball, with the source and the build out of reach" {
    cpack --config "$BUILD/CPackConfig.cmake" -G TGZ -B . >/dev/null
    tar -xf "stepcheck-$VERSION-linux-$(uname -m).tar.gz" -C "$SCRATCH"
    run ! grep -r _CPack_Packages "$SCRATCH"/stepcheck-*/share/modulefiles
    assert_main_job "$SCRATCH/stepcheck-$VERSION-linux-$(uname -m)"
}

@test "and from the .deb, which depends on MPI and not on ROCm" {
    cpack --config "$BUILD/CPackConfig.cmake" -G DEB -B . >/dev/null
    run dpkg-deb --field "stepcheck_${VERSION}"_*.deb Depends
    assert_contains libmpich12
    assert_contains libopenmpi
    refute_contains hip
    dpkg-deb --extract "stepcheck_${VERSION}"_*.deb "$SCRATCH/deb"
    assert_main_job "$SCRATCH/deb/usr"
}
