# After the filter of Greene at New York University, github.com/wangsl/greene-lua.
# Its lists of users are Unix groups here. The mail domain and the courses are made up.
version: 1
settings: {exempt: []}

data:
  closed_until: 2020-01-01 00:00    # move this ahead for maintenance
  mail_domain: example.edu

  # cpus and mem are for each node, and ratio is memory for each CPU. Bounds are inclusive.
  cpu_partitions:
    cs:         {cpus: 48, nodes: 524, mem: [0G, 180G],   ratio: [0G, 16G]}
    cm:         {cpus: 48, nodes: 40,  mem: [10G, 369G],  ratio: [4G, 64G]}
    cl:         {cpus: 96, nodes: 4,   mem: [40G, 3014G], ratio: [10G, 3014G]}
    cpu_gpu:    {cpus: 20, nodes: 2,   mem: [0G, 180G],   ratio: [0G, 180G], time: 4h}
    cpu_a100_1: {cpus: 16, nodes: 4,   mem: [0G, 200G],   ratio: [0G, 60G],  time: 4h}
    cpu_a100_2: {cpus: 64, nodes: 20,  mem: [0G, 500G],   ratio: [0G, 120G], time: 4h}
    mi50:       {cpus: 48, nodes: 20,  mem: [0G, 180G],   ratio: [0G, 180G], time: 48h, alone: true}
    labcpu:     {cpus: 48, nodes: 10,  mem: [0G, 180G],   ratio: [0G, 180G], group: labcpu}
    chem_cpu0:  {cpus: 48, nodes: 10,  mem: [0G, 180G],   ratio: [0G, 180G], group: chemcpu}
  batch_order: [labcpu, chem_cpu0, cl, cm, cs, cpu_a100_2, cpu_gpu]
  interactive_order: [labcpu, chem_cpu0, cs, cm, cpu_a100_2, cpu_a100_1, cpu_gpu, cl]

  # The most that a job may have on a node beside 1, 2, 3... GPUs.
  shapes:
    v: {cpus: [20, 24, 44, 48], mem: [200G, 300G, 350G, 369G]}
    a: {cpus: [28, 32, 60, 64], mem: [250G, 300G, 400G, 500G]}
    m: {cpus: [10, 12, 15, 20], mem: [200G, 300G, 350G, 369G]}
    d: {cpus: [10, 15, 18, 20, 30, 35, 38, 40],
        mem: [250G, 300G, 350G, 400G, 425G, 450G, 475G, 500G]}
    i: {cpus: [48, 72, 76, 80, 84, 88, 92, 96],
        mem: [200G, 300G, 350G, 370G, 400G, 430G, 460G, 490G]}
  gpu_partitions:
    - {name: cds_rtx_d,        type: rtx8000, shape: v, groups: [cds]}
    - {name: cds_rtx_a,        type: rtx8000, shape: v, groups: [cds]}
    - {name: cds_dgx_d,        type: v100,    shape: d, groups: [cds]}
    - {name: cilvr_a100_1,     type: a100,    shape: a, groups: [cilvr]}
    - {name: cds_a100_2,       type: a100,    shape: a, groups: [cds]}
    - {name: chemistry_a100_2, type: a100,    shape: a, groups: [chemistry]}
    - {name: tandon_a100_2,    type: a100,    shape: a, groups: [tandon]}
    - {name: tandon_a100_1,    type: a100,    shape: a, groups: [tandon]}
    - {name: stake_a100_2,     type: a100,    shape: a, groups: [cds, cilvr, tandon, chemistry]}
    - {name: stake_a100_1,     type: a100,    shape: a, groups: [cds, cilvr, tandon, chemistry]}
    - {name: rtx8000,          type: rtx8000, shape: v}
    - {name: v100,             type: v100,    shape: v}
    - {name: a100_2,           type: a100,    shape: a}
    - {name: a100_1,           type: a100,    shape: a}
    - {name: gpu_misc_v100,    type: v100,    shape: m}
    - {name: mi50,             type: mi50,    shape: i, on_request: true}
  gpu_types: [v100, rtx8000, a100, mi50]
  cds_qos_partitions: [cds_rtx_d, cds_dgx_d]
  cds_account_partitions: [cds_rtx_d, cds_dgx_d, cds_rtx_a, v100]

  # The first that fits is the default, so cpulow and cds are only had by asking.
  qos:
    - {name: interact, kind: session, up_to: 4h}
    - {name: cpuplus,  kind: cpu,     up_to: 7d, group: cpuplus}
    - {name: cpu48,    kind: cpu,     up_to: 48h}
    - {name: cpu168,   kind: cpu,     up_to: 7d, above: 48h}
    - {name: cpulow,   kind: cpu,     up_to: 12h}
    - {name: gpuamd,   kind: mi50,    up_to: 48h}
    - {name: gpuplus,  kind: gpu,     up_to: 7d, group: gpuplus}
    - {name: gpu48,    kind: gpu,     up_to: 48h}
    - {name: gpu168,   kind: gpu,     up_to: 7d, above: 48h}
    - {name: cds,      kind: gpu,     up_to: 7d, account: cds}

let:
  cpus: job.ntasks_per_node * job.cpus_per_task
  gpus: job.gpus_per_node
  mem: max(job.mem, job.mem_per_cpu * cpus, job.mem_per_gpu * gpus)

  cpu_fits: >-
    data.cpu_partitions.keys().filter(name, [data.cpu_partitions[name]].all(p,
      cpus <= p.cpus and job.nodes <= p.nodes and job.time <= coalesce(p.time, unlimited)
      and mem >= p.mem[0] and mem <= p.mem[1]
      and mem >= p.ratio[0] * cpus and mem <= p.ratio[1] * cpus
      and (not has(p.group) or p.group in user.groups)
      and (not has(p.alone) or asked.partitions == [name])))
  # A job that fills its nodes' 48 CPUs goes by its memory alone.
  full_node: >-
    if(cpus == 48 and mem <= 180G and job.nodes <= 524, ["cs"],
    if(cpus == 48 and mem > 180G and mem <= 300G and job.nodes <= 40, ["cm"], []))
  cpu_order: if(job.interactive, data.interactive_order, data.batch_order)
  cpu_route: if(full_node.size() > 0, full_node, cpu_order.filter(p, p in cpu_fits))

  gpu_fits: >-
    data.gpu_partitions.filter(p,
      if(has(job.gpu_type), job.gpu_type == p.type, not has(p.on_request))
      and (not has(p.groups) or p.groups.exists(g, g in user.groups))
      and gpus <= data.shapes[p.shape].cpus.size()
      and cpus <= data.shapes[p.shape].cpus[gpus - 1]
      and mem <= data.shapes[p.shape].mem[gpus - 1]).map(p, p.name)
  cds_account: has(job.account) and job.account == "cds"
  gpu_route: >-
    if(has(job.qos) and job.qos == "cds", data.cds_qos_partitions,
    if(cds_account, data.cds_account_partitions, gpu_fits)).filter(p, p in gpu_fits)

  session: job.interactive and job.ntasks * job.cpus_per_task <= 48 and job.gpus <= 4
  kinds: '[if(gpus > 0, "gpu", "cpu"), job.gpu_type, if(session, "session", "")]'
  qos_fits: >-
    data.qos.filter(q, q.kind in kinds and job.time <= q.up_to and job.time > coalesce(q.above, 0m)
      and (not has(q.group) or q.group in user.groups)
      and (not has(q.account) or q.account == job.account)).map(q, q.name)

rules:
  - name: no-updates
    events: update
    reject: jobs cannot be changed here; cancel this one and submit it again

  - name: maintenance
    when: cluster.now < data.closed_until and "admins" not in user.groups
    reject: the cluster takes no jobs until $(data.closed_until)

  - name: blocked
    when: user.groups.contains("blocked")
    reject: you may not submit jobs at present; please ask the administrators

  - name: defaults
    default: {time: 1h, cpus-per-task: 1, mincpus: 1, mem: 2G, requeue: false}
    rules:
      # Tasks with no layout are packed onto as few 48-CPU nodes as will hold them.
      - when: [has(job.ntasks), not has(job.ntasks_per_node), job.gpus == 0]
        default:
          min_nodes: $(ceil(job.ntasks / max(floor(48 / job.cpus_per_task), 1)))
      - default:
          min_nodes: $(job.nodes)
          ntasks-per-node: $(ceil(job.ntasks / job.nodes))
      - when: gpus == 0
        default: {threads-per-core: 1}
      - when: job.mail_type.size() > 0 and user.name.matches("^[A-Za-z]+[0-9]+$")
        default: {mail-user: $(user.name)@$(data.mail_domain)}

  - name: course-a
    when:
      - job.reservation == "course_a"
      - not (job.nodes == 1 and job.time <= 4h and mem <= 360G and job.cpus_per_task <= 48
        and gpus == 4 and job.gpu_type == "rtx8000")
    reject: course_a takes one node with --gres=gpu:rtx8000:4, and up to 4h, 360G and 48 CPUs

  - name: course-b
    when:
      - job.reservation == "course_b"
      - not (job.nodes == 1 and job.time <= 20m and mem <= 360G and (has(job.gres) or gpus > 0))
    reject: course_b takes one node with a --gres, and up to 20m and 360G

  - name: gpu-request
    when: gpus > 0
    first:
      - when: has(job.gpu_type) and job.gpu_type not in data.gpu_types
        reject: there are no $(job.gpu_type) GPUs; choose from $(data.gpu_types)
      - when: cpus < gpus
        reject: ask for a CPU for each GPU at least, as with --cpus-per-task=$(gpus)

  - name: partitions
    let:
      route: if(gpus > 0, gpu_route, cpu_route)
      allowed: if(gpus > 0, gpu_route, cpu_fits + full_node)
    first:
      - when: has(job.partitions)
        rules:
          - for: {p: job.partitions}
            when: p not in allowed
            reject: partition $(p) does not take this job; leave out --partition to have one chosen
      - when: route.size() == 0
        reject: >-
          no partition takes $(job.nodes) node(s) for $(job.time),
          each with $(cpus) CPUs, $(gpus) GPUs and $(mem) of memory; ask for less
      - set: {partition: $(route)}

  - name: qos
    rules:
      - when: qos_fits.size() == 0
        reject: no QOS takes a job of $(job.time); the longest is 7d
      - default: {qos: $(qos_fits.first())}
      - when: job.qos not in qos_fits
        reject: QOS $(job.qos) does not take this job; choose from $(qos_fits)
      - when: job.qos == "gpu168"
        warn: GPU jobs of over 48 hours get QOS gpu168, and may wait longer

tests:
  - submit: sbatch job.sh
    expect: {partition: [cs, cpu_a100_2, cpu_gpu], qos: cpu48, time: 1h, mem: 2G, requeue: false}
  - user: {name: ab123, groups: [labcpu, cpuplus]}
    submit: sbatch -t 5-0 --mail-type=END job.sh
    expect: {partition: [labcpu, cs], qos: cpuplus, mail-user: ab123@example.edu}
  - submit: srun -p mi50 true
    expect: {partition: mi50, qos: interact}
  - submit: sbatch -p mi50,cs job.sh
    expect: {reject: partition mi50 does not take}
  - user: {name: cy, groups: [cds]}
    submit: sbatch -A cds -q cds --gres=gpu:2 -c4 job.sh
    expect: {partition: [cds_rtx_d, cds_dgx_d], qos: cds}
  - submit: sbatch --gres=gpu:a100:1 -t 3-0 job.sh
    expect: {partition: [a100_2, a100_1], qos: gpu168, warn: may wait longer}
  - submit: sbatch --gres=gpu:a100:5 -c5 job.sh
    expect: {reject: no partition takes}
  - submit: sbatch --gres=gpu:p100:1 job.sh
    expect: {reject: no p100 GPUs}
  - submit: sbatch --gres=gpu:3 -c2 job.sh
    expect: {reject: --cpus-per-task=3}
  - submit: sbatch -t 8-0 job.sh
    expect: {reject: no QOS takes}
  - submit: sbatch -q gpu48 job.sh
    expect: {reject: QOS gpu48 does not take}
  - submit: sbatch --reservation=course_a --gres=gpu:rtx8000:4 -c4 job.sh
    expect: {partition: rtx8000}
  - submit: sbatch --reservation=course_a --gres=gpu:rtx8000:2 -c4 job.sh
    expect: {reject: course_a takes}
  - submit: sbatch --reservation=course_b --gres=gpu:1 -t 21 job.sh
    expect: {reject: course_b takes}
  - user: {name: mal, groups: [blocked]}
    submit: sbatch job.sh
    expect: {reject: may not submit}
  - now: 2019-12-31 12:00
    submit: sbatch job.sh
    expect: {reject: takes no jobs until}
  - submit: sbatch job.sh
    update: scontrol update JobId=1 TimeLimit=30
    expect: {reject: cannot be changed}
  - name: mended, memory for each CPU is multiplied
    submit: sbatch -c 8 --mem-per-cpu=20G job.sh
    expect: {mem_per_cpu: 20G, mem_per_node: 160G, partition: [cl, cm, cpu_a100_2, cpu_gpu]}
  - name: mended, a job that fits nowhere is told so
    submit: sbatch -c 97 job.sh
    expect: {reject: 97 CPUs}
  - name: mended, GPUs for the whole job
    submit: sbatch --gpus=1 job.sh
    expect: {qos: gpu48, partition: [rtx8000, v100, a100_2, a100_1, gpu_misc_v100]}
  - name: mended, the task count sizes the job
    submit: sbatch -n 96 job.sh
    expect: {nodes: 2, ntasks: 96, ntasks_per_node: 48, partition: cs}
  - name: mended, a full node with just over 180G goes to cm
    submit: sbatch -c 48 --mem=181G -t 5:00:00 job.sh
    expect: {partition: cm}
