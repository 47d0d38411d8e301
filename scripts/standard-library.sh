# Sourced by the scripts that build for another target, named in `triple`. It sets `build_std` to the flags that cargo needs.
#
# Without a prebuilt standard library for the target, they build one from conda-forge's sources. The unstable flag that
# this takes is for these scripts alone.
build_std=()
toolchain="$PWD/target/toolchain"
if [ ! -d "$(rustc --print target-libdir --target "$triple")" ] \
    && { [ -x "$toolchain/bin/cargo" ] || ! timeout 30 rustup target add "$triple"; }; then
    if [ ! -x "$toolchain/bin/cargo" ]; then
        if ! command -v micromamba > /dev/null; then
            echo "run 'rustup target add $triple', or install micromamba" >&2
            exit 1
        fi
        micromamba create -y -q -p "$toolchain" -c conda-forge rust=1.95.0 rust-src=1.95.0
    fi
    export PATH="$toolchain/bin:$PATH" RUSTC_BOOTSTRAP=1
    build_std=("-Zbuild-std=std,panic_abort")
fi
