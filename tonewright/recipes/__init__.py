"""The planner, which decides every slot, and the recipes, which turn a slot into a script."""
