"""Fluid physics: arrays in, arrays out.

Pressures are psia, temperatures degrees F unless a name says otherwise, molar volumes ft3/lbmol and
densities g/cm3. The simulator is batched: an array has one component a row and one fluid a column, and
no column's answer depends on the others. A solve that fails gives NaN, never its last guess.
"""
