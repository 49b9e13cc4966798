-- SPDX-License-Identifier: GPL-2.0-or-later
-- Runs after slurmgate, so it sees just the requests that slurmgate accepted, as it left them.
-- It writes each down, and then stops all but held jobs, so that nothing waits or runs.

local members = {
    account = "account", qos = "qos", partition = "partition", reservation = "reservation",
    constraint = "features", licenses = "licenses", nodelist = "req_nodes", exclude = "exc_nodes",
    time = "time_limit", ["time-min"] = "time_min", nice = "nice", requeue = "requeue",
    nodes = "min_nodes", max_nodes = "max_nodes", ntasks = "num_tasks", shared = "shared",
    ["ntasks-per-node"] = "ntasks_per_node", ["cpus-per-task"] = "cpus_per_task",
    mincpus = "pn_min_cpus", ["threads-per-core"] = "threads_per_core",
    mem = "min_mem_per_node", ["mem-per-cpu"] = "min_mem_per_cpu", ["mem-per-gpu"] = "mem_per_tres",
    gres = "tres_per_node", gpus = "tres_per_job", ["tres-per-task"] = "tres_per_task",
    ["job-name"] = "name", comment = "comment", ["mail-user"] = "mail_user", wckey = "wckey",
    chdir = "work_dir", output = "std_out", error = "std_err", dependency = "dependency",
}

local function write_down(request)
    local file = assert(io.open("@RECORD@", "w"))
    for key, member in pairs(members) do
        local value = request[member]
        if type(value) == "number" then
            value = string.format("%.0f", value)
        end
        if value ~= nil then
            file:write(key, "=", value, "\n")
        end
    end
    file:close()
end

function slurm_job_submit(request)
    write_down(request)
    return request.priority == 0 and slurm.SUCCESS or slurm.ERROR
end

function slurm_job_modify(request)
    write_down(request)
    return slurm.ERROR
end
