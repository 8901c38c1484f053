"""Serialized messages to a scene.

The inbox notes small facts and where each payload lies, in any order. `assemble` then decides
everything, and gives a scene whose frames load their payloads only when they are used.
"""
