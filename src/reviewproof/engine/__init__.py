"""What every feature works with: config, context, step runner, grader and executors."""
