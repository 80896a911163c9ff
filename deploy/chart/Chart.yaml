apiVersion: v2
name: stagewatch
description: Timelines, stage statistics and alerts from the logs of a model-deployment pipeline.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.27.0-0'
