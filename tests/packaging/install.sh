#!/usr/bin/env bash
# Installs and packages this build, and uses the results outside the checkout.
# shellcheck source=tests/packaging/installed.sh
source "$(dirname "$0")/installed.sh"

# Installs in one place, and moves the tree to another.
install_as() {
    expect_exit 0 cmake --install "$build" --prefix "$PWD/first"
    mv first "$1"
}

make_package() {
    expect_exit 0 cpack --config "$build/CPackConfig.cmake" -G "$1" -B "$PWD/package"
}

test_a_moved_tree_works_and_cmake_finds_it() {
    install_as "moved here"
    expect_library "$PWD/moved here"
    expect_command "$PWD/moved here"
    expect_cmake_consumer -DCMAKE_PREFIX_PATH="$PWD/moved here"
}

test_pkg_config_serves_c_and_cpp_shared_and_static() {
    local libdir shared static
    install_as moved
    libdir=$(libdir_of "$PWD/moved")
    export PKG_CONFIG_LIBDIR=$libdir/pkgconfig
    read -r -a shared < <(pkg-config --cflags --libs gantry)
    read -r -a static < <(pkg-config --cflags --libs --static gantry)
    cc -std=c11 "$consumer/main.c" "${shared[@]}" -o in_c
    c++ -std=c++17 "$consumer/main.cpp" "${shared[@]}" -o in_cpp
    LD_LIBRARY_PATH=$libdir ./in_c
    LD_LIBRARY_PATH=$libdir ./in_cpp
    rm "$libdir"/libgantry.so*
    cc -std=c11 "$consumer/main.c" "${static[@]}" -o in_c_static
    ./in_c_static
}

test_the_tarball() {
    make_package TGZ
    mkdir unpacked
    tar -xf package/gantry-*.tar.gz -C unpacked --strip-components 1
    expect_library "$PWD/unpacked"
    expect_command "$PWD/unpacked"
}

# dpkg unpacks it into a root of its own, so that the machine stays as it is.
test_the_deb() {
    command -v dpkg-shlibdeps >/dev/null || skip "no dpkg-dev"
    make_package DEB
    dpkg-deb --field package/gantry_*.deb Depends >depends
    expect_text depends libhwloc
    expect_text depends libncursesw
    if grep -iE 'cuda|nvidia|nccl|ucx|pmix' depends; then
        fail "the package depends on a library that is opened on demand"
    fi
    mkdir -p system/var/lib/dpkg
    PATH=$PATH:/usr/sbin:/sbin expect_exit 0 dpkg --root "$PWD/system" --log dpkg.log \
        --force-not-root --unpack package/gantry_*.deb
    expect_library "$PWD/system/usr"
    expect_command "$PWD/system/usr"
    expect_exit 0 ls system/usr/share/{doc/gantry/copyright,zsh/vendor-completions/_gantry} \
        system/usr/share/man/man1/gantry.1.gz
}

run_tests "$@"
