packages_programs: []
