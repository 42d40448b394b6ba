"""What the packs' plans have in common: lists of objects that an agent wrote, with `depends_on` among them. Pure."""
