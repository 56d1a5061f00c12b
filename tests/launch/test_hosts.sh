#!/usr/bin/env bash
# Three hosts as network namespaces on a bridge of their own: equal bytes over TCP, and a link cut in mid-run.
# Exits 77, which is a skip, where namespaces cannot be made.
set -euo pipefail
cvtrain=$1
net=cvtrain$$
subnet=10.199.0
folder=$(mktemp -d)
cd "$folder"

clean_up() {
    for host in hub 1 2 3; do
        ip netns pids "$net-$host" 2>/dev/null | xargs -r kill -KILL 2>/dev/null || true
        ip netns delete "$net-$host" 2>/dev/null || true
    done
    rm -rf "$folder"
}
trap clean_up EXIT

fail() {
    echo "FAILED: $1"
    cat log
    exit 1
}

ip netns add "$net-hub" 2>/dev/null || exit 77
ip -n "$net-hub" link add bridge up type bridge || exit 77
for host in 1 2 3; do
    ip netns add "$net-$host"
    ip -n "$net-hub" link add "port$host" up master bridge type veth peer name eth0 netns "$net-$host"
    ip -n "$net-$host" address add "$subnet.$host/24" dev eth0
    ip -n "$net-$host" link set eth0 up
    ip -n "$net-$host" link set lo up
done

# In place of ssh: runs a command in the host's namespace, under a name and a temporary folder of its own.
cat >enter <<TEXT
#!/usr/bin/env bash
host=\${1#host}
shift
mkdir -p "$folder/tmp\$host"
exec ip netns exec "$net-\$host" unshare --uts env TMPDIR="$folder/tmp\$host" bash -c "hostname host\$host; \$*"
TEXT
chmod +x enter

cat >spec.yaml <<'TEXT'
data:
  train: {type: synthetic, task: gaussian, samples: 300, shape: [2, 8, 8], classes: 3}
  val: {from: train, fraction: 0.2}
  batch_size: 20
model:
  layers: [{type: conv2d, out_channels: 16, kernel_size: 3}, batch_norm, cardioid, flatten,
           {type: linear, out_features: 3}, abs]
loss: cross_entropy
metrics: [auroc]
TEXT

# Open MPI 5 fails if a host is given by address and then has a name.
across_hosts() {
    timeout 100 ./enter host1 mpirun --allow-run-as-root --bind-to none --host host1,host2,host3 \
        --mca plm_rsh_agent "$folder/enter" --mca plm_rsh_no_tree_spawn 1 --mca btl self,tcp --mca pml ob1 \
        --mca btl_tcp_if_include eth0 \
        "'$cvtrain'" fit spec.yaml --threads 1 "$@" >log 2>&1
}

ranks_remain() {
    local names
    names=$(for host in 1 2 3; do ip netns pids "$net-$host"; done | xargs -r ps -o comm=,stat= -p || true)
    grep -q '^cvtrain *[^Z ]' <<<"$names"
}

"$cvtrain" fit spec.yaml --out alone trainer.max_epochs=3 >log 2>&1
across_hosts --out three trainer.max_epochs=3 || fail "a run on three hosts"
grep -q '"host": "host3"' three/summary.json || fail "the ranks were not on separate hosts"
cmp alone/last.safetensors three/last.safetensors || fail "three hosts give the bytes of one process"

across_hosts --out cut trainer.max_epochs=1000000 trainer.timeout=3 checkpoint.every_n_steps=5 &
job=$!
while [ ! -e cut/best.safetensors ] && kill -0 $job 2>/dev/null; do sleep 0.02; done
ip -n "$net-hub" link set port3 down
for _ in $(seq 400); do
    ranks_remain || break
    sleep 0.1
done
! ranks_remain || fail "every rank ends by itself, on both sides of the cut"
# mpirun waits on its daemon beyond the cut for as long as TCP keeps trying, which is a quarter of an hour.
ip netns pids "$net-1" | xargs -r kill -KILL 2>/dev/null || true
wait $job || true
grep -q 'rank 2.* did not answer' log || fail "the rank beyond the cut is named"
grep -q '"status": "failed"' cut/summary.json || fail "the summary says that the run failed"

epochs=$(($(wc -l <cut/metrics.csv) + 1))
"$cvtrain" fit spec.yaml --out cut --resume trainer.max_epochs=$epochs >log 2>&1
"$cvtrain" fit spec.yaml --out whole trainer.max_epochs=$epochs >log 2>&1
cmp whole/last.safetensors cut/last.safetensors || fail "the cut run resumes to the bytes of an unbroken one"
