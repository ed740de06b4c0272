"""`ptcm-mi`, our extension: the pTCM_A scheme on mutual information, with context from both sides."""
