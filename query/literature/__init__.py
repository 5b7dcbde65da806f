"""What the literature has for a composition and a purpose: co-mention, not proof."""
