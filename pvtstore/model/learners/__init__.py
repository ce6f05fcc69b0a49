"""The learners of "Compositional Modeling of the Oil Formation Volume Factor of Crude Oil Systems".

They are scikit-learn estimators, seeded and fitted on request.
"""
