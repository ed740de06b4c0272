"""The pTCM paper's own two methods: `ptcm`, which is online, and `ptcm-a`, which is analytic."""
