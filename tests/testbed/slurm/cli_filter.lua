-- LUMI and Frontier give a job one thread of each core, unless it asks for more. Its steps inherit that.

local not_given = "-2" -- Slurm's NO_VAL, as a signed number.

-- On a node of one socket, Slurm 24.11 never starts a job that has one thread a core and a count of GPUs for each task,
-- unless it has one task a core too.
local function would_never_start(options)
    local per_task = options["gpus-per-task"] or (options["tres-per-task"] or ""):find("gpu")
    local one_thread = options["threads-per-core"] == "1" or options["hint"] == "nomultithread"
    return per_task and one_thread and os.getenv("TESTBED_SLURM") == "lumi-24.11"
end

function slurm_cli_pre_submit(options)
    if options["type"] == "srun" and os.getenv("SLURM_JOB_ID") then return slurm.SUCCESS end
    if options["threads-per-core"] == not_given and options["hint"] == nil then options["threads-per-core"] = 1 end
    if would_never_start(options) then options["ntasks-per-core"] = 1 end
    return slurm.SUCCESS
end

function slurm_cli_setup_defaults() return slurm.SUCCESS end

function slurm_cli_post_submit() return slurm.SUCCESS end
