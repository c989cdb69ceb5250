#!/usr/bin/env bats
# Configuring and linking as sites do, with the objects of the build under test.

load testbed
load installed

setup() {
    [ "$(cached STEPCHECK_SANITIZE)" = OFF ] || cannot_run "this build's objects need the sanitizers"
    cd "$BATS_TEST_TMPDIR" || return
    export STEPCHECK_BUILD=$BUILD
}

configure() {
    cmake -S "$ROOT" -B build -G Ninja -DCMAKE_BUILD_TYPE=None -DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON \
        -DCMAKE_CXX_COMPILER_LAUNCHER="$ROOT/tests/install/reuse-object" "$@"
}

assert_summary() {
    grep -Eq "^ +$1 +$2" <<<"$output" || fail_test "the summary lacks: $1 $2"
}

provide_cray_pe() {
    # Without a version, CMake takes the wrappers for old ones, which link statically.
    export CRAY_STAND_IN=$PWD/cray CRAYPE_VERSION=2.7.33
    mkdir cray bin
    ln -s "$(pkg-config --variable=includedir mpich)" cray/include
    mpicc.mpich -shared -fPIC "$ROOT/tests/mpi/cray_mpich.c" -Wl,-soname,libmpi_cray.so.12 -o cray/libmpi_cray.so.12
    echo "INPUT(libmpi_cray.so.12 -lmpich)" >cray/libmpi_cray.so
    cc -shared -fPIC -x c - -o cray/libmpi_gtl_hsa.so <<<'int gtl_marker;'
    cc -shared -fPIC -x c - -o cray/libdarshan.so <<<'int darshan_marker;'
    ln -s "$ROOT/tests/install/cray-wrapper" bin/CC
}

@test "with Cray's CC as the compiler, only the MPI worker links MPI and the GTL" {
    provide_cray_pe
    run configure -DCMAKE_CXX_COMPILER="$PWD/bin/CC" -DMPI_CXX_COMPILER="$PWD/bin/CC"
    assert_summary "mpi-mpich worker" "built with $PWD/bin/CC, with the GTL"
    assert_summary "mpi-openmpi worker" "not built"
    ninja -C build stepcheck
    for program in bin/stepcheck libexec/stepcheck/stepcheck-{gpu,smi}; do
        run needed_by "build/$program"
        assert_contains libc.so
        refute_contains libmpi
    done
    run needed_by build/libexec/stepcheck/stepcheck-mpi-mpich
    assert_contains libmpi_gtl_hsa
    refute_contains darshan
    refute_contains amdhip
    LD_LIBRARY_PATH=$PWD/cray run --separate-stderr mpirun_mpich -n 2 build/bin/stepcheck --format json
    assert_json '.mpi.library == "Cray MPICH" and (.ranks | length) == 2'
}

@test "wrappers are found on PATH or named, and their family comes from mpi.h" {
    provide_cray_pe
    PATH=$PWD/bin:$PATH run configure
    assert_summary "mpi-mpich worker" "built with $PWD/bin/CC, with the GTL"

    printf '#!/bin/sh\nexec mpicxx.mpich "$@"\n' >bin/openmpi-cxx
    chmod +x bin/openmpi-cxx
    run configure -DMPI_CXX_COMPILER="$PWD/bin/openmpi-cxx"
    assert_summary "mpi-mpich worker" "built with $PWD/bin/openmpi-cxx"
    assert_summary "mpi-openmpi worker" "not built"

    run configure -DMPI_CXX_COMPILER=/bin/false
    assert_status 1
    assert_contains "The MPI wrapper /bin/false cannot be used"
}

@test "without MPI and OpenMP only those workers go; an hwloc archive that does not link gives way to the shared library" {
    mkdir -p hwloc/lib
    cc -c -x c - -o needs_xml.o <<<'void xmlFree(void); void hwloc_topology_set_components(void) { xmlFree(); }'
    ar rc hwloc/lib/libhwloc.a needs_xml.o
    ln -s "$(pkg-config --variable=libdir hwloc)/libhwloc.so" hwloc/lib/
    run configure -DSTEPCHECK_MPI=OFF -DSTEPCHECK_HELLO_JOBSTEP=ON -DCMAKE_PREFIX_PATH="$PWD/hwloc" -DPANDOC=
    assert_summary hwloc "$PWD/hwloc/lib/libhwloc.so"
    assert_summary "openmp worker" "not built"
    assert_summary "mpi-mpich worker" "not built"
    ninja -C build
    cmake --install build --prefix installed
    readelf --dynamic installed/bin/stepcheck | grep -F "runpath: [$PWD/hwloc/lib]"

    run installed/bin/stepcheck --version
    [ "$(grep 'not built' <<<"$output" | xargs)" = "openmp not built mpi-openmpi not built mpi-mpich not built" ]
    run kfdemu installed/bin/hello_jobstep
    assert_status 0
    assert_contains "Bus_ID c1,c6,c9,ce,d1,d6,d9,de"
}

@test "an hwloc archive gets the private libraries that pkg-config names, and missing headers come from a checkout" {
    mkdir -p hwloc/lib/pkgconfig checkout/include
    cc -c -x c - -o needs_xml.o <<<'void xmlFree(void); void hwloc_topology_set_components(void) { xmlFree(); }'
    cc -c -x c - -o xml.o <<<'void xmlFree(void) {}'
    ar rc hwloc/lib/libhwloc.a needs_xml.o
    ar rc hwloc/lib/libtinyxml.a xml.o
    printf '%s\n' "Name: hwloc" "Description: test" "Version: 2.9" "Libs: -L$PWD/hwloc/lib -lhwloc" \
        "Libs.private: -lm -ludev -ltinyxml" >hwloc/lib/pkgconfig/hwloc.pc
    run configure -DSTEPCHECK_MPI=OFF -DCMAKE_PREFIX_PATH="$PWD/hwloc" -DFETCHCONTENT_SOURCE_DIR_TL-EXPECTED="$PWD/checkout"
    assert_summary hwloc "$PWD/hwloc/lib/libhwloc.a $PWD/hwloc/lib/libtinyxml.a$"
    assert_summary tl-expected "from $PWD/checkout"
    grep -q -- "-isystem $PWD/checkout/include" build/compile_commands.json
}
