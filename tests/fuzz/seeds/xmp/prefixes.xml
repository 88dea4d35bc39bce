<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<r:Description xmlns:e="http://ns.adobe.com/exif/1.0/" e:FocalLength="9/2" e:FocalLengthIn35mmFilm="24">
<r:Description xmlns:p="http://ns.google.com/photos/1.0/panorama/" p:UsePanoramaViewer="True">
<ProjectionType xmlns="http://ns.google.com/photos/1.0/panorama/">equirectangular</ProjectionType>
</r:Description></r:Description></r:RDF>
