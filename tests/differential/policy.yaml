# Each request names its own limits for the rules in its comment: `cores=4 gpus=2 nodes=1 mem=8000`,
# and perhaps a barred type of GPU. The caps of its QOS are Slurm's own.
version: 1
settings: {exempt: [root, bo]}
default_qos: free
qos:
  free: {}
  small: {max_cores_per_job: 6, max_gpus_per_job: 2}
  large: {max_cores_per_user: 16, max_gpus_per_user: 4}
  narrow: {max_nodes_per_job: 2, max_mem_per_job: 24000M}
  wide: {min_cores_per_job: 4, max_nodes_per_user: 3}
accounts:
  all: {users: [ana, bo]}
let:
  words: job.comment.split(" ")
rules:
  - name: cores
    when: job.cores > number(words[0].split("=")[1])
    reject: $(job.cores) cores break the rule
  - name: gpus
    when: job.gpus > number(words[1].split("=")[1])
    reject: $(job.gpus) GPUs break the rule
  - name: nodes
    when: job.nodes > number(words[2].split("=")[1])
    reject: $(job.nodes) nodes break the rule
  - name: mem
    when: job.mem_per_node > 1M * number(words[3].split("=")[1])
    reject: $(job.mem_per_node) on a node break the rule
  - name: type
    when: '"barred=" + job.gpu_type in words'
    reject: the type $(job.gpu_type) breaks the rule
