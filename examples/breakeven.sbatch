#!/bin/bash
# Measures one GPU of a node that has no route to the dashboard:
#
#   sbatch --nodelist=NODE examples/breakeven.sbatch
#   breakeven import breakeven-*.json    # afterwards, from a machine that has one
#
#SBATCH --job-name=breakeven
#SBATCH --gpus=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --time=10

# At the time limit Slurm sends SIGTERM, and the finished sweeps are saved. With exec it reaches
# breakeven itself.
exec breakeven measure --suite "${SUITE:-standard}" --machine "$SLURMD_NODENAME" \
    --label "Slurm job $SLURM_JOB_ID" -o "breakeven-$SLURMD_NODENAME-$SLURM_JOB_ID.json"
