-- SPDX-License-Identifier: GPL-2.0-or-later
-- budget.yaml as a job_submit.lua, which has to ask other programs for groups and balances.
local function output_of(command)
  local pipe = io.popen(command)
  local text = pipe:read("*a")
  pipe:close()
  return text
end

function slurm_job_submit(job)
  local groups = output_of(string.format("id -Gn %d", job.user_id))
  if not (" " .. groups):find(" grp1%s") then
    slurm.log_user("this cluster is for members of grp1")
    return slurm.ERROR
  end

  local share = output_of("sshare -nP -o GrpTRESMins,GrpTRESRaw -A " .. job.default_account)
  local deposited, used = share:match("cpu=(%d+)[^|]*|cpu=(%d+)")
  if not deposited or deposited - used < 100 * 60 then
    slurm.log_user("the last 100 core-hours are kept for emergencies")
    return slurm.ERROR
  end
  return slurm.SUCCESS
end

function slurm_job_modify() return slurm.SUCCESS end
