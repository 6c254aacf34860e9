"""Population methods: M-FPSO and the baselines that its paper compares it with."""
