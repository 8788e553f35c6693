"""A simulated player, for trying Flexor without an armband. Its takes prove nothing about accuracy."""
