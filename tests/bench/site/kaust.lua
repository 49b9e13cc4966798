-- SPDX-License-Identifier: GPL-2.0-or-later
-- The rules of etc/examples/kaust.yaml as a job_submit.lua. Like most scripts, it leaves caps,
-- banks and memberships to Slurm, so it does less than the policy.
local node_mebibytes, node_cores = 8192, 128
local has_allocation = { grp1 = true, grp2 = true, grp3 = true, grp4 = true }
local on_demand = { gpu = true, smp = true, interactive = true }

local function wants_gpus(job)
  local resources = job.tres_per_node or job.tres_per_job
  return resources and resources:find("gpu", 1, true)
end

local function destination(job, minutes, account)
  if wants_gpus(job) then return "gpu", "special" end
  if (job.min_mem_per_node or 0) > node_mebibytes then return "smp", "special" end
  if minutes <= 720 and job.min_cpus <= node_cores and not job.script then
    return "interactive", "special"
  end
  if minutes <= 120 then return "batch", minutes <= 20 and "tiny" or "short" end
  return has_allocation[account] and "own_" .. account .. ",pool" or "pool", "long"
end

function slurm_job_submit(job)
  if job.time_limit == slurm.NO_VAL then job.time_limit = 120 end
  local minutes, asked = job.time_limit, job.partition
  if minutes > 72 * 60 then
    slurm.log_user("jobs may run 72 hours at most")
    return slurm.ERROR
  end
  if asked == "idle" or job.qos == "idle" then
    job.partition, job.qos = "idle", "idle"
    return slurm.SUCCESS
  end

  local account = job.account or job.default_account
  local partition, qos = destination(job, minutes, account)
  if on_demand[asked] and asked ~= partition then
    slurm.log_user("this job does not need partition %s", asked)
    return slurm.ERROR
  end
  job.partition, job.qos = partition, qos
  if partition == "batch" and has_allocation[account] then job.account = account .. "_short" end
  return slurm.SUCCESS
end

function slurm_job_modify() return slurm.SUCCESS end
