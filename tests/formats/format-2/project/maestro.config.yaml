shop: {currency: EUR}
memory: {promote_threshold: 2}
