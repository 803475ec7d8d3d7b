"""The DVC stages, which turn each campaign into its report and its study."""
