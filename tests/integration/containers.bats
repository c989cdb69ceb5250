#!/usr/bin/env bats
# PyTorch's launches and images, under the real torchrun and Apptainer. The PyTorch is a build for CPUs.
# shellcheck disable=SC2016,SC2154

load testbed

MASKS=0x00fe000000000000,0xfe00000000000000,0xfe0000,0xfe000000,0xfe,0xfe00,0xfe00000000,0xfe0000000000
WHOLE="-p standard-g --gpus-per-node=8"
CHECK="stepcheck --format json --ignore driver-unlisted"
TORCHRUN="torchrun --standalone --nproc-per-node=8 --no-python"

setup_file() {
    need_containers
    export IMAGE=$BATS_FILE_TMPDIR/image PATH=$PATH:$BATS_FILE_TMPDIR/bin
    "$TESTBED/containers" image "$IMAGE"
    "$TESTBED/containers" commands "$BATS_FILE_TMPDIR/bin"
    export APPTAINER_BIND=$BUILD,$STEPCHECK_TOOLS APPTAINERENV_APPEND_PATH=$BUILD/bin
    # What a host's modules leave behind.
    export LOADEDMODULES=rocm/6.0.3:cray-mpich/8.1.29:craype-accel-amd-gfx90a ROCM_PATH=/opt/rocm-6.0.3
    export STEPCHECK_LOGIN_ROCM=6.0.3 MPICH_GPU_SUPPORT_ENABLED=1 LANG=xx_XX.UTF-8
    CENTRE=lumi cluster_up
}

teardown_file() { cluster_down; }

setup() { cd "$BATS_TEST_TMPDIR" || return; }

without_modules() { unset LOADEDMODULES ROCM_PATH STEPCHECK_LOGIN_ROCM MPICH_GPU_SUPPORT_ENABLED LANG; }

# in_job OPTIONS COMMAND
in_job() {
    # shellcheck disable=SC2086
    run --separate-stderr on_cluster salloc -Q $1 bash -c "$2"
}

edit_of() { jq -r --arg id "$1" '.findings[] | select(.id == $id) | .edit' <<<"$output"; }

@test "LUMI's form with a task for each GPU has no finding in an image, and one report for two nodes" {
    export WORLD_SIZE=16 LOCAL_WORLD_SIZE=8
    in_job "$WHOLE -N2 --ntasks-per-node=8 -c7" "srun --cpu-bind=mask_cpu=$MASKS singularity run $IMAGE \
        bash -c 'export RANK=\$SLURM_PROCID LOCAL_RANK=\$SLURM_LOCALID; $CHECK'"
    assert_status 0
    assert_json '.findings == [], .step.whole_job, (.nodes | length == 1), [.ranks[].uses[0]] == [range(16) % 8]'
    assert_json --arg image "$IMAGE" '.software[0] | .image.path == $image and .rocm.version == "6.3.3" and .modules == null'
}

@test "LUMI's form for one GPU has no warning in an image, with or without srun" {
    in_job "-N1 --gpus-per-node=1 --ntasks-per-node=1 -c7" "srun -c7 singularity run $IMAGE $CHECK"
    assert_findings
    on_cluster sbatch -Q --wait -o log -N1 --gpus-per-node=1 --ntasks-per-node=1 -c7 --wrap "singularity run $IMAGE stepcheck"
    run cat log
    assert_contains "Inside the image $IMAGE"
    refute_contains "warning["
    refute_contains "error["
}

@test "LUMI's form with torchrun has no finding in an image once the workers are bound, and is told how where they are not" {
    # The cores that --numa-binding=exclusive gives: of each GPU's NUMA domain, a share in the order of the GPUs.
    printf '%s\n' '#!/bin/bash' 'cores=(49-55 57-63 17-23 25-31 1-7 9-15 33-39 41-47)' \
        'exec taskset -c "${cores[LOCAL_RANK]}" "$@"' | install /dev/stdin bind
    local start="srun -c56 singularity run $IMAGE $STEPCHECK_TOOLS/bin/torchrun --nnodes=2 --rdzv-id=\$SLURM_JOB_ID"
    start+=" --rdzv-backend=c10d --rdzv-endpoint=node1:29500 --nproc-per-node=8 --no-python"
    in_job "$WHOLE -N2 --ntasks-per-node=1 -c56" "$start ./bind $CHECK"
    assert_json '.findings == [], .step.launcher == "torchrun", (.ranks | length == 16), (.nodes | length == 1)'

    in_job "$WHOLE -N2 --ntasks-per-node=1 -c56" "$start $CHECK"
    assert_findings ranks-unbound
    [[ $(edit_of ranks-unbound) == *"--no-python stepcheck exec --device=local-rank -- python" ]]
    in_job "$WHOLE -N2 --ntasks-per-node=1 -c56" "$start stepcheck exec --device=local-rank -- $CHECK"
    assert_json '.findings == [], all(.ranks[]; .l3 | length == 1)'
}

@test "Frontier's form has no finding, on the host and in an image" {
    local line="srun -N2 -n16 -c7 --gpus-per-task=1 --gpu-bind=closest"
    CLUSTER='' && cluster_dir
    in_frontier() { CENTRE=frontier "$TESTBED/slurm/cluster.sh" run "$CLUSTER" salloc -Q -N2 --gpus-per-node=8 bash -c "$1" 3>&-; }
    run --separate-stderr in_frontier "$line apptainer exec $IMAGE env LOCAL_RANK=0 $CHECK"
    assert_json '.findings == [], (.ranks | length == 16)'
    without_modules
    run --separate-stderr in_frontier "$line env LOCAL_RANK=0 $CHECK"
    rm -rf "$CLUSTER"
    assert_json '.findings == [], (.ranks | length == 16)'
}

@test "tasks that each start a torchrun are named once, and the edit leaves one with all the cores" {
    without_modules
    local options job="$WHOLE -N1 --ntasks-per-node=2 -c28"
    in_job "$job" "srun -c28 $TORCHRUN $CHECK"
    assert_json '.findings[] | select(.id == "torchrun-repeated") | .evidence[0] == "that makes 16 workers for 8 GPUs"'
    options=$(jq -r '.findings[] | select(.id == "torchrun-repeated") | .actions[] | select(.verb == "add-option") | .subject' <<<"$output" | xargs)
    in_job "$job" "srun $options $TORCHRUN stepcheck exec --device=local-rank -- $CHECK"
    assert_json '.findings == [], ([.ranks[].l3[]] | sort == [range(8)])'
}

@test "torchrun on one core is told to ask srun for the job's" {
    without_modules
    in_job "$WHOLE -N1" "srun -n1 -c1 $TORCHRUN $CHECK"
    [[ $(edit_of cores-shared) == *"add -c56 --threads-per-core=1 to the srun line"* ]]
}

@test "--image asks the image's runtime, and judges its torch" {
    local line="srun -n8 --cpu-bind=mask_cpu:$MASKS $CHECK --image $IMAGE"
    in_job "$WHOLE -N1" "$line --device local-rank"
    assert_json '.findings == [], (.runtime.version | startswith("6.3")), .software[0].driver == "6.10.5"'
    in_job "$WHOLE -N1" "APPTAINERENV_PREPEND_PATH=$STEPCHECK_TOOLS/bin $line"
    assert_findings torch-not-rocm
    assert_json '.software[0].app.python.torch_build == "CPU", (.findings[0].fix == "")'
}

@test "--image reads a SIF file too, and saves on the host" {
    mkdir small
    cp -a "$IMAGE"/{bin,lib,lib64,usr,etc} small
    apptainer build small.sif small >/dev/null 2>&1
    APPTAINER_BIND='' APPTAINER_UNSQUASH=1 run --separate-stderr on_cluster srun --gpus=1 stepcheck --image small.sif --save step.json
    assert_status 1
    assert_contains "error[gpu-none-visible]"
    assert_contains "use an image with ROCm"
    refute_contains "module load"
    run stepcheck report step.json
    assert_contains "small.sif"
}

@test "--image compares the image's GPU code with the node's GPU, and looks for RCCL's plug-in inside" {
    printf '#include <hip/hip_runtime.h>\n__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n' >k.hip
    (without_modules && hipcc --offload-arch=gfx906 k.hip -o app)
    in_job "$WHOLE -N2" "NCCL_DEBUG=WARN srun -n2 -c56 $CHECK --image $IMAGE --app ./app"
    assert_json '[.findings[].id] | index("gfx-target-missing")'
    in_job "$WHOLE -N2" "NCCL_DEBUG=WARN srun -n2 -c56 $CHECK --image $IMAGE"
    assert_json '.findings[] | select(.id == "rccl-plugin-missing") | .evidence | join(" ") | contains("use an image that has it")'
}

@test "a working directory that is not bound is named, and the fix binds it" {
    touch train.py
    export APPTAINER_NO_MOUNT=cwd,tmp
    APPTAINER_BIND+=,$(kfdemu printenv KFDEMU_CACHE)
    run --separate-stderr on_cluster stepcheck doctor --image "$IMAGE" --format json
    assert_findings image-not-bound
    eval "$(jq -r '.findings[] | select(.id == "image-not-bound") | .fix' <<<"$output")"
    run --separate-stderr on_cluster stepcheck doctor --image "$IMAGE" --format json
    assert_findings
}

@test "--contain leaves the device files out" {
    APPTAINER_CONTAIN=1 run --separate-stderr on_cluster srun --gpus=1 stepcheck --image "$IMAGE" --format json
    assert_status 1
    assert_findings image-not-bound
    assert_json '.findings[0] | (.fix | contains("/dev/kfd,/dev/dri")) and .consequences[0].id == "gpu-none-visible"'
}

@test "the choice of exec survives --cleanenv, which drops Slurm's" {
    local line="srun -n8 -c7 --gpus-per-node=8"
    local show="apptainer exec --cleanenv $IMAGE sh -c 'echo \${ROCR_VISIBLE_DEVICES:-none}'"
    in_job "$WHOLE -N1" "$line $show"
    [ "$(sort -u <<<"$output")" = none ]
    in_job "$WHOLE -N1" "$line stepcheck exec -- $show"
    [ "$(sort <<<"$output" | xargs)" = "0 1 2 3 4 5 6 7" ]
    [ -z "$stderr" ]
}

@test "an image that is missing, broken or hangs is named" {
    run stepcheck doctor --image absent.sif
    assert_status 2
    assert_contains "--image absent.sif: no such file"
    PATH=$BUILD/bin run stepcheck doctor --image "$IMAGE"
    assert_status 2
    assert_contains "needs apptainer or singularity"
    run on_cluster srun -N2 -n2 stepcheck --image "$IMAGE" --app absent
    assert_status 2
    assert_contains "no such file in the image"
    [ -z "$(ls -A)" ]
    echo text >broken.sif
    run stepcheck doctor --image broken.sif
    assert_status 1
    assert_contains "error[probe-failed]: the image worker exited"
    mkdir slow
    printf '#!/bin/sh\nexec sleep 600\n' | install /dev/stdin slow/apptainer
    PATH=$PWD/slow:$PATH run stepcheck doctor --image "$IMAGE" --timeout 3
    assert_status 1
    assert_contains "error[probe-failed]: the image worker"
}
