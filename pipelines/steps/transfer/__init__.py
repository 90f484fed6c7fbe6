from pipelines.steps.transfer.step import Transfer

STEP = Transfer
