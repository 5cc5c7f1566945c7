"""Small models that run in this process, on the CPU, in int8."""
